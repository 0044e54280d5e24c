#!/bin/bash
# What an admin and a user would do with the packages. debs.sh runs this in a fresh machine.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 60 -u "triga*"' ERR
export DEBIAN_FRONTEND=noninteractive

step() {
    echo "==== $*"
}

as() {
    runuser --user "$1" -- env --chdir="/home/$1" "${@:2}" </dev/null
}

fails() {
    ! "$@" 2>/dev/null
}

eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.2
    done
}

pid_of() {
    systemctl show --property=MainPID --value "$1"
}

runs_anew() {
    systemctl --quiet is-active "$1" && [[ $(pid_of "$1") != "$2" ]]
}

# Usage: logged UNIT PRIORITY TEXT
logged() {
    [[ $(journalctl --unit="$1" --priority="$2..$2" --output=cat) == *"$3"* ]]
}

scrape() (
    exec 3<>/dev/tcp/127.0.0.1/7466
    printf 'GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3
    cat <&3
)

install_packages() {
    apt-get -qq install --no-install-recommends "$@" >/dev/null
}

step "A node needs no daemon, and waits for one"
install_packages /check/triga-{cli,agent}_*.deb
systemctl is-active triga-agent
fails dpkg --status libxgboost0

step "The daemon starts, as its own account, and the node joins it"
install_packages /check/triga-server_*.deb
systemctl is-enabled trigad triga-agent
[[ $(stat -c %U "/proc/$(pid_of trigad)") == triga ]]
eventually logged trigad info joined
triga nodes

step "A user runs jobs, as that user and in the jobs' own unit"
useradd --create-home ada
useradd --create-home --groups triga watcher
[[ $(as ada triga run -- id -un) == ada ]]
[[ $(as ada triga run -- cat /proc/self/cgroup) == */triga-jobs.service/* ]]
as ada triga infer /usr/share/triga/digits/digits.tflite /usr/share/triga/digits/images/7.png --top 1

step "A reload applies a good file, and refuses a bad one"
daemon=$(pid_of trigad)
cp /etc/triga/trigad.yaml /check/
echo 'resreve: 1M' >>/etc/triga/trigad.yaml
fails systemctl reload trigad
eventually logged trigad err "the nearest is 'reserve'"
{ cat /check/trigad.yaml && printf 'on-job-end: /usr/bin/false\nwait-bound: 1h\n'; } >/etc/triga/trigad.yaml
echo 'label: [reloaded]' >>/etc/triga/triga-agent.yaml
systemctl reload trigad triga-agent
eventually logged trigad warning "wait-bound has changed, which needs a restart"
eventually as ada triga run --on label=reloaded -- true
eventually logged trigad warning "the hook for job"
[[ $(pid_of trigad) == "$daemon" ]]

step "A running job survives restarts"
job=$(as ada triga submit -- sh -c 'echo $$ >>starts; until [ -e go ]; do sleep 0.2; done; echo on; exit 7')
eventually test -s /home/ada/starts
systemctl restart trigad triga-agent
systemctl restart triga-agent
systemctl restart trigad

step "and the watchdog's remedy for services that hang"
for service in trigad triga-agent; do
    mkdir "/run/systemd/system/$service.service.d"
    printf '[Service]\nWatchdogSec=4s\nTimeoutAbortSec=1s\n' >"/run/systemd/system/$service.service.d/quick.conf"
done
systemctl daemon-reload
systemctl restart trigad triga-agent
daemon=$(pid_of trigad) agent=$(pid_of triga-agent)
sleep 6
[[ $(pid_of trigad) == "$daemon" && $(pid_of triga-agent) == "$agent" ]]
kill -STOP "$daemon" "$agent"
eventually runs_anew trigad "$daemon"
eventually runs_anew triga-agent "$agent"
rm -r /run/systemd/system/triga*.service.d

step "and a reinstallation, which replaces its shepherd's program"
daemon=$(pid_of trigad) agent=$(pid_of triga-agent)
dpkg --install /check/triga-{cli,agent,server}_*.deb >/dev/null
runs_anew trigad "$daemon"
runs_anew triga-agent "$agent"
grep -q reloaded /etc/triga/triga-agent.yaml
read -r _ _ _ shepherd _ <"/proc/$(</home/ada/starts)/stat"
[[ $(readlink "/proc/$shepherd/exe") == "/usr/bin/triga-shepherd (deleted)" ]]
as ada touch go
fails as ada triga wait "$job"
as ada triga show "$job" --json | grep -E '"exit_code": ?7'
[[ $(as ada triga logs "$job") == on && $(wc -l </home/ada/starts) == 1 ]]
as ada triga infer /usr/share/triga/digits/digits.tflite /usr/share/triga/digits/images/3.png --top 1

step "A node joins over TLS with one command, while its service waits"
echo 'listen: 127.0.0.1:7465' >>/etc/triga/trigad.yaml
systemctl restart trigad
echo 'server: tls+tcp://127.0.0.1:7465' >>/etc/triga/triga-agent.yaml
systemctl restart triga-agent
triga invite --address 127.0.0.1:7465 | triga-agent join --name invited -
eventually logged trigad info "node invited joined"
[[ $(as ada triga run --on node=invited -- id -un) == ada ]]

step "The group reads metrics.db, and nothing private"
fails as ada test -r /var/lib/triga/metrics.db
diff <(printf '%s\n' authority.pem metrics.db{,-shm,-wal} trigad.pid) \
    <(as watcher find /var/lib/triga ! -readable -prune -o -type f -printf '%P\n' | sort)

step "The dashboard serves, as its own account"
install_packages /check/triga-dashboard_*.deb
[[ $(stat -c %U "/proc/$(pid_of triga-dashboard)") == triga-dashboard ]]
[[ $(scrape) == *$'\ntriga_up 1\n'* ]]
echo 'token-file: /var/lib/triga-dashboard/token' >>/etc/triga/triga-dashboard.yaml
systemctl reload triga-dashboard
eventually logged triga-dashboard info "sign in"
[[ $(scrape) == 'HTTP/1.1 401'* ]]

step "The installation is sound, and can be backed up"
triga doctor
triga backup /check/backup

step "A purge stops everything, and keeps the database"
apt-get -qq purge triga-dashboard triga-server triga-agent triga-cli >/dev/null
for unit in trigad triga-agent triga-jobs triga-dashboard; do
    fails systemctl --quiet is-active "$unit"
done
[[ ! -e /etc/triga && -s /var/lib/triga/triga.db ]]

step "all passed"
