#!/bin/sh
# Times a one-line turn on a warm agent, through `turnlog run` and `acpx prompt`.
# It needs hyperfine, and the panel's packages for acpx. Arguments go to hyperfine.
set -eu
cd "$(dirname "$0")/../../.."
acpx=$PWD/gateway/panel/node_modules/.bin/acpx
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 go build -o "$work" ./cmd/turnlog ./cmd/fixture

cd "$work"
export HOME="$work" TURNLOG_DATA="$work/data" TURNLOG_REGISTRY_URL=off
acpx="$acpx --agent $work/fixture --ttl 20"
trap './turnlog stop >/dev/null; $acpx sessions close >/dev/null; rm -rf "$work"' EXIT
mkdir data
echo '{"listen": "127.0.0.1:0"}' >data/config.json
./turnlog agents add fixture -- ./fixture >/dev/null
./turnlog run hello >/dev/null
$acpx sessions new >/dev/null

# hyperfine gives each run a variable of its own, and so would get a new agent each time.
same="env -u HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET"
hyperfine --shell=none --warmup 3 "$@" \
	-n 'turnlog run --continue' "$same ./turnlog run --continue hello" \
	-n 'turnlog run' "$same ./turnlog run hello" \
	-n 'acpx prompt' "$same $acpx prompt hello"
