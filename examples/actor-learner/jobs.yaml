# From this folder: triga submit -f jobs.yaml
# It starts once the learner and one actor have room, and takes more actors while CPUs are idle.
name: bandit
input: bandit.py
roles:
  learner: {command: python3 bandit.py}
  actor: {command: python3 bandit.py, count: 1..8}
