#!/usr/bin/env bash
# What `make deploy` runs, in kubectl's current context. docs/operations.md has the variables.
set -euo pipefail
umask 077
here=$(cd "$(dirname "$0")" && pwd)
: "${IMAGE:?Name the image that you built from deploy/Dockerfile}"
keys=${KEYS:-$here/keys}
apply() { kubectl apply --validate=strict --warnings-as-errors "$@"; }
missing() {
  local found
  found=$(kubectl -n plotreel get secret "plotreel-$1" --ignore-not-found -o name) || exit 1
  [ -z "$found" ]
}
# Pods read these once, when they start. They read the tokens file whenever it changes.
versions() { kubectl -n plotreel get secret plotreel-{storage,tls,service-token} --ignore-not-found -o 'jsonpath={..resourceVersion}'; }
# Values come through files and pipes, since command lines are public.
secret() { kubectl -n plotreel create secret generic "plotreel-$1" "${@:2}" --dry-run=client -o yaml | apply --server-side -f -; }

refuse() { echo "$*" >&2; exit 1; }
# Gives the claims with that access mode a storage class, if one is named.
with_class() { awk -v mode="- $1" -v class="$2" '{ print } class && $0 ~ mode "$" { sub(mode, "storageClassName: " class); print }'; }

if [ -n "${DISK_CLASS:-}" ]; then
  disks=$(kubectl get storageclass "$DISK_CLASS" -o 'jsonpath={.provisioner}')
else
  is_default='@.metadata.annotations.storageclass\.kubernetes\.io/is-default-class=="true"'
  disks=$(kubectl get storageclass -o "jsonpath={.items[?($is_default)].provisioner}")
fi
if grep -qiE 'nfs|efs|file|cephfs|smb|gluster|fuse' <<< "$disks"; then
  refuse "Qdrant loses data on a shared file system, such as $disks. Name a class of block disks in DISK_CLASS."
fi

manifests=$(kubectl kustomize "$here/k8s/overlays/${OVERLAY:-gpu}")
qdrant_minor() { sed -n 's|.*qdrant/qdrant:v1\.\([0-9]*\)\..*|\1|p'; }
running=$(kubectl -n plotreel get statefulset plotreel-qdrant --ignore-not-found -o 'jsonpath={..image}' | qdrant_minor)
if [ -n "$running" ] && (( $(qdrant_minor <<< "$manifests") - running > 1 )); then
  refuse "Qdrant 1.$running is running, and must be upgraded one minor version at a time. See docs/operations.md."
fi

apply -f "$here/k8s/base/namespace.yaml"
before=$(versions)

if missing storage || [ -n "${PLOTREEL_STORAGE:-}" ]; then
  : "${PLOTREEL_STORAGE:?Name a place in S3, such as s3://bucket/plotreel}"
  secret storage --from-env-file=<(env | grep -E '^PLOTREEL_(STORAGE|S3_[A-Z_]+)=')
fi
missing postgres && secret postgres --from-env-file=<(echo "password=$(openssl rand -hex 24)")
if missing database; then
  password=$(kubectl -n plotreel get secret plotreel-postgres -o 'go-template={{.data.password | base64decode}}')
  secret database --from-env-file=<(echo "PLOTREEL_DATABASE_URL=postgresql://plotreel:$password@plotreel-postgres:5432/plotreel")
fi
missing qdrant && secret qdrant --from-env-file=<(echo "PLOTREEL_QDRANT_API_KEY=$(openssl rand -hex 24)")

# The first deployment makes these. Later ones send what the folder holds, if they have it.
if missing tokens && [ ! -f "$keys/tokens.json" ]; then
  "$here/certificates.sh" "$keys"
  plotreel tokens add services --service --file "$keys/tokens.json" > "$keys/services.token"
  plotreel tokens add admin --write '*' --file "$keys/tokens.json" > "$keys/admin.token"
fi
if [ -f "$keys/tokens.json" ]; then
  secret tls --from-file="$keys/tls.crt" --from-file="$keys/tls.key" --from-file="$keys/ca.crt"
  secret tokens --from-file="$keys/tokens.json"
  secret service-token --from-file=PLOTREEL_TOKEN="$keys/services.token"
fi

# A Job cannot be changed, only made again.
kubectl -n plotreel delete job plotreel-models-pull --ignore-not-found
sed "s|image: plotreel\$|image: $IMAGE|" <<< "$manifests" |
  with_class ReadWriteOnce "${DISK_CLASS:-}" | with_class ReadWriteMany "${SHARED_CLASS:-}" | apply -f -
if [ -n "$before" ] && [ "$before" != "$(versions)" ]; then
  kubectl -n plotreel rollout restart deployment --selector app.kubernetes.io/name=plotreel
fi
