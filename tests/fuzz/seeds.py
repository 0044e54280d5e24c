"""Sound inputs for each fuzz target to start from, and those that once broke one."""

import functools
import gzip
import io
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]


def files(pattern):
    found = [path.read_bytes() for path in sorted(REPOSITORY.glob(pattern))]
    assert found, f"nothing matches {pattern}"
    return found


def encode(proto, message, text):
    command = ["protoc", f"--encode=triga.{message}", proto]
    return subprocess.check_output(command, input=text.encode(), cwd=REPOSITORY)


def frame(body):
    return struct.pack(">BQ", 1, len(body)) + body


def requests():
    request = functools.partial(encode, "proto/triga.proto", "Request")
    job = """submit { argv: "run" argv: "{lr}-{index}" name: "n" on: "gpu=1" retries: 2 after: 1
        array { first: 1 last: 9 step: 2 } array { first: 20 last: 21 }
        sweeps { name: "lr" values { text: "1e-3" } values { range { first: 1 last: 3 } } }
        environment: "A=b" collect: "out/*" cwd: "/tmp" time_limit_s: 5 umask: 18 }"""
    infer = f'submit {{ kind: INFER argv: "m" task_inputs: "{"a" * 64}" task_input_count: 3 }}'
    gang = """submit { argv: "{rank}" script { shell: "sh" text: "ls" }
        roles { name: "a" least: 1 most: 1 on: "gpu" } roles { name: "b" most: 3 argv: "x" } }"""
    return [
        request(job),
        request(infer),
        request(gang),
        frame(request(job)) + frame(request("id: 2 show {}")),
    ]


def journals():
    entries = [
        'assignment { version: 1 start { attempt: 1 spec { argv: "true" } } }',
        "task_began: 0",
        'task_end { attempt: 1 reason: "timeout" outputs { path: "out" } } log_bytes: 9',
        "attempt_end { attempt: 1 }",
    ]
    proto = "agents/node/shepherd.proto"
    return [b"".join(frame(encode(proto, "JournalEntry", entry)) for entry in entries)]


def arrays():
    def save(array, version):
        out = io.BytesIO()
        np.lib.format.write_array(out, array, version)
        return out.getvalue()

    array = np.arange(6, dtype=np.uint8).reshape(2, 3)
    return [save(array, (1, 0)), save(np.asfortranarray(array[None]), (3, 0))]


def models():
    plain = files("tests/fixtures/models/*.tflite")
    labelled = io.BytesIO(min(plain, key=len))
    with zipfile.ZipFile(labelled, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "cat\ndog\n")
    return [*plain, labelled.getvalue(), *files("examples/digits/*.tflite")]


def traces():
    texts = [
        "JobID|Submit|Start|End|Elapsed|User|State|Timelimit|AllocTRES|JobName\n"
        "7_1|2024-01-01T00:00:00|2024-01-01T00:00:09|2024-01-02T01:00:00|1-00:59:51|u|COMPLETED"
        "|2-00:00:00|cpu=4,mem=8G,gres/gpu:a100=1,node=1|train\n",
        "; MaxProcs: 8\n1 0 5 100 4 -1 -1 4 200 -1 1 3 1 7 1 -1 -1 -1\n",
        "A3C\tpython3 main.py\t--steps\t0\t1000\t0.5\t1\n",
        "timestamp,duration,num_gpus,gpu_time,cluster\n2017-10-01 00:00:01,66,1,66,abc\n",
        "job_id,user,vc,gpu_num,cpu_num,state,submit_time,duration\n"
        '1,"u",v,8,32,FAILED,2020-04-01 10:00:00,50\n',
        "submit_time,run_time,processors_req,gpus_req,wallclock_req,user\n"
        "2019-01-01 00:00:00,90,36,0,3600,u\n",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time,"
        "scheduled_time\np,4000,1024,1,500,T4|V100,1,99,2\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\r\n2023-11-16 18:15:46.68,374,44\r\n",
    ]
    return [*texts, gzip.compress(texts[1].encode(), mtime=0)]


def trained_policies():
    whole = files("tests/unit/rl/data/*.triga")
    return whole + [file.partition(b"\n")[2] for file in whole]


SEEDS = {
    "config": lambda: [
        "node_timeout: 60s\nlabel: [a, &b b, *b]\nallow-root: true\n",
        "device:\n  - {type: npu, count: 2}\n  - gpu: {count: 1}\n  - fpga:sim=yes\n",
    ],
    "cost_model": lambda: [
        f"triga cost model 1\n{'0' * 64}\n",
        struct.pack("<fI64f32B", 1, 1, *range(64), *[1] * 32),
    ],
    "dispatch_policy": lambda: files("policies/rl/shipped.policy"),
    "ignore": lambda: ["# note\r\n*.o\n/build/\n!keep.o\n**/a/**/b\n[a-c]?\\ \n"],
    "image": lambda: [f for kind in ["jpg", "png", "bmp"] for f in files(f"tests/*/*/*.{kind}")],
    "invitation": lambda: [
        f"triga://head.example:7447/{'a' * 64}/{'b' * 64}",
        f" TRIGA://[::1]:1/{'C' * 64}\r\n/{'d' * 64}",
        f"triga credentials, format 1\nserver tls+tcp://h:1\nname n\ntoken {'e' * 64}\n"
        f"fingerprint {'f' * 64}\n-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n",
    ],
    "job_file": lambda: [
        "defaults: {env: {A: b, C}, no_rerun: true}\njobs:\n"
        "  a: &a {command: ls, array: [1, 2-3]}\n"
        "  b: {<<: [*a], on: [{gpu: 1}, cpu], sweep: {lr: [1, 'a,b']}}\n",
        "- name: g\n  roles:\n    b: {count: 1..3, spread: yes, command: [x], on: cpu}\n"
        "    a: {command: y}\n---\ncommand: [z]\n",
    ],
    "journal": journals,
    "labels": lambda: ["\ufeffcat\r\ndog\r\nbird\r\n", "0: cat\n2,bird\n"],
    "node_list": lambda: [
        "3:gpu=4,model=v100,speed=2,watts=300",
        "sn,cpu_milli,memory_mib,gpu,model\nn0,64000,262144,2,P100\n",
    ],
    "npy": arrays,
    "ranges": lambda: ["0-90:10,7,-3--1", "lr=1e-3,3e-4,a\\,b,1-5", "12.7"],
    "request": requests,
    "sbatch": lambda: [
        "#!/bin/sh\n#SBATCH -J 'a b' -t 1-2:3:4 --gres=gpu:v100:2,x --mem-per-cpu 2G -c4 -N 2 # c\n"
        "#SBATCH -d afterok:1:2 --export=ALL,A=b -a 1-9%2 -C a&b -w n --nice=3\nls\n#SBATCH -o x\n",
    ],
    "shape": lambda: [
        "cpu=4,mem=8G,gpu=0.25,gpumem=10G,model=a100,node=n,label=a,label=b",
        "npu=2,sim=no,span=yes",
        "fpga",
    ],
    "signature": lambda: ["python3\0train.py\0--lr=1e-3\0--seed=7\0run12", "sh\0-c\0sleep 5"],
    "speeds": lambda: files("tests/fuzz/speeds.json"),
    "tflite": models,
    "onnx": lambda: files("tests/fixtures/models/*.onnx"),
    "progress": lambda: ["progress=3/10 step=7 loss=1e-3, val/acc=0.5\nprogress=40%;x=1\r\n"],
    "trace": traces,
    "trained_policy": trained_policies,
    "units": lambda: ["1.5 GiB", "1h30m", "01:30:00", "-12", "5e-1", "caf\xe9\x1b[0m"],
}


def seeds_for(target):
    return [seed.encode() if isinstance(seed, str) else seed for seed in SEEDS[target]()]
