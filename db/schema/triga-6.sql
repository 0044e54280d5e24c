-- Why each attempt was started where it was: a Grounds message.
ALTER TABLE attempts ADD COLUMN grounds BLOB;
