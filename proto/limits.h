/* limits.h - the protocol's version, and the limits that both ends rely on. */
#pragma once

enum {
    PROTOCOL_OLDEST = 1,
    PROTOCOL_NEWEST = 1,

    MAX_FRAME_BYTES = 4 << 20,
    MAX_STRANGER_FRAME_BYTES = 4 << 10, /* over TLS, until a token has been accepted */
    MAX_SPEC_BYTES = 2 << 20,           /* so that a Start always fits in a frame */
    MAX_CHUNK_BYTES = 1 << 20,          /* of file, log or input data in one message */
    MAX_CHUNKS = 256,                   /* files in one message */
    MAX_KEY_BYTES = 64,

    MAX_TASKS = 10 * 1000 * 1000,
    MAX_SWEEPS = 16,
    MAX_OPTIONS = 16,
    MAX_PARENTS = 10000,
    MAX_GRACE_S = 3600,
    MAX_RETRIES = 1000,
    MAX_NAME_BYTES = 256,
    MAX_MEMBERS = 1024, /* of a gang */
    MAX_BATCH_JOBS = 1000,

    MAX_MANIFEST_FILES = 200000,
    MAX_MANIFEST_BYTES = 64 << 20,
    MANIFEST_PAGE_FILES = 256,
    MAX_PACK_BYTES = MAX_CHUNK_BYTES,
    MAX_TASK_END_BYTES = 2 << 20, /* with the list of its outputs: about 15,000 files */

    DEFAULT_RESERVE_BYTES = 256 << 20, /* With less disk space free, new jobs are refused. */

    /* The daemon answers a waiting request within this time, so longer silence means trouble. */
    MAX_WAIT_S = 20,
};
