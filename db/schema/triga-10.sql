-- What the members of a gang's latest run know one another by.
ALTER TABLE meetings ADD COLUMN secret TEXT;
