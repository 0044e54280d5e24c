#include "agents/node/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/array.h"

typedef TG_ARRAY(struct bpf_insn) instructions;

/* The program's registers. */
enum {
    VERDICT = BPF_REG_0,
    REQUEST = BPF_REG_1, /* points to a struct bpf_cgroup_dev_ctx */
    TYPE = BPF_REG_2,
    MAJOR = BPF_REG_3,
    MINOR = BPF_REG_4,
};

enum {
    DENY = 0,
    ALLOW = 1,
    TYPE_BITS = 0xffff, /* of `access_type`; the rest say how it is being opened */
};

static void load(instructions *program, uint8_t target, int16_t offset)
{
    TG_PUSH(program, (struct bpf_insn){BPF_LDX | BPF_MEM | BPF_W, target, REQUEST, offset, 0});
}

static void skip_unless(instructions *program, uint8_t subject, unsigned value, int16_t count)
{
    TG_PUSH(program, (struct bpf_insn){BPF_JMP | BPF_JNE, subject, 0, count, (int32_t)value});
}

/* Two instructions. */
static void decide(instructions *program, int32_t verdict)
{
    TG_PUSH(program, (struct bpf_insn){BPF_ALU64 | BPF_MOV, VERDICT, 0, 0, verdict});
    TG_PUSH(program, (struct bpf_insn){.code = BPF_JMP | BPF_EXIT});
}

static instructions assemble(char *const *files, size_t count)
{
    instructions program = {0};
    load(&program, TYPE, offsetof(struct bpf_cgroup_dev_ctx, access_type));
    TG_PUSH(&program, (struct bpf_insn){BPF_ALU64 | BPF_AND, TYPE, 0, 0, TYPE_BITS});
    load(&program, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major));
    load(&program, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor));
    for (size_t i = 0; i < count; i++) {
        struct stat info;
        if (stat(files[i], &info) < 0 || !S_ISCHR(info.st_mode))
            continue;
        skip_unless(&program, TYPE, BPF_DEVCG_DEV_CHAR, 4);
        skip_unless(&program, MAJOR, major(info.st_rdev), 3);
        skip_unless(&program, MINOR, minor(info.st_rdev), 2);
        decide(&program, DENY);
    }
    decide(&program, ALLOW);
    return program;
}

/* The kernel refuses a request unless every byte that it does not use is zero. */
static int submit(const instructions *program)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program->items;
    request.insn_cnt = (uint32_t)program->count;
    request.license = (uintptr_t) "Apache-2.0";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

static int attach(int program_fd, const char *cgroup, struct tg_error *err)
{
    int cgroup_fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup_fd < 0)
        return tg_fail_errno(err, "cannot open %s", cgroup);
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)cgroup_fd;
    request.attach_bpf_fd = (uint32_t)program_fd;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI; /* The filters of the cgroups above apply too. */
    int status = (int)syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request);
    if (status < 0)
        tg_error_set_errno(err, "cannot attach a device filter to %s", cgroup);
    close(cgroup_fd);
    return status;
}

int device_filter_attach(const char *cgroup, char *const *files, size_t count, struct tg_error *err)
{
    instructions program = assemble(files, count);
    int fd = submit(&program);
    int status = fd < 0 ? tg_fail_errno(err, "cannot load a device filter") : 0;
    TG_ARRAY_FREE(&program);
    if (status == 0) {
        status = attach(fd, cgroup, err);
        close(fd);
    }
    return status;
}
