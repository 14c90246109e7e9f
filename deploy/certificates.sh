#!/usr/bin/env bash
# certificates.sh FOLDER [HOST...]: writes an authority there if it has none, and a server certificate for a year.
set -euo pipefail
umask 077
mkdir -p "$1" && cd "$1" && shift
names=DNS:plotreel,DNS:localhost,IP:127.0.0.1,DNS:plotreel-orchestrator.plotreel
for host in "$@"; do names+=",DNS:$host"; done
new=(openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256)

[ -f ca.key ] || "${new[@]}" -days 3650 -subj /CN=plotreel-authority -keyout ca.key -out ca.crt \
  -addext keyUsage=critical,keyCertSign
"${new[@]}" -days 365 -subj /CN=plotreel -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
  -addext "subjectAltName=$names" -addext basicConstraints=critical,CA:FALSE
