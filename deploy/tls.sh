#!/bin/sh
# A Dask scheduler and workers that talk only to holders of your certificates.
set -eu

usage="usage: tls.sh certificates
       tls.sh scheduler HOST [dask scheduler options]
       tls.sh worker tls://SCHEDULER:8786 HOST [dask worker options]
       tls.sh run COMMAND...
HOST is the address to listen on. The certificates are in DASKBIO_TLS (~/.daskbio-tls)."
folder=${DASKBIO_TLS:-$HOME/.daskbio-tls}

fail() {
    echo "$1" >&2
    exit 2
}

issue() {
    name=$1
    shift
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 \
        -subj "/CN=daskbio $name" -keyout "$folder/$name.key" -out "$folder/$name.pem" "$@"
}

make_certificates() {
    [ ! -e "$folder/ca.pem" ] || fail "$folder already holds certificates."
    umask 077
    mkdir -p "$folder"
    issue ca -addext "keyUsage=critical,keyCertSign"
    for role in scheduler worker client; do
        issue "$role" -CA "$folder/ca.pem" -CAkey "$folder/ca.key" \
            -addext "basicConstraints=critical,CA:FALSE"
    done
    # With the signing key gone, nobody can make a further member.
    rm "$folder/ca.key"
    echo "Wrote $folder. Whoever can read it can run code on the cluster."
}

use_certificates() {
    [ -r "$folder/ca.pem" ] || fail "No certificates in $folder. Run: tls.sh certificates"
    folder=$(cd "$folder" && pwd)
    export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
    export DASK_DISTRIBUTED__COMM__DEFAULT_SCHEME=tls
    export DASK_DISTRIBUTED__COMM__TLS__CA_FILE="$folder/ca.pem"
    for role in scheduler worker client; do
        setting=DASK_DISTRIBUTED__COMM__TLS__$(echo "$role" | tr '[:lower:]' '[:upper:]')
        export "${setting}__CERT=$folder/$role.pem" "${setting}__KEY=$folder/$role.key"
    done
    # Dask's status pages have no TLS, so they serve nothing and stay on loopback.
    export DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES="[]"
    export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES="[]"
}

[ $# -ge 1 ] || fail "$usage"
action=$1
shift
case $action in
certificates)
    make_certificates
    ;;
scheduler)
    [ $# -ge 1 ] || fail "$usage"
    use_certificates
    host=$1
    shift
    exec dask scheduler --protocol tls --host "$host" --port 8786 \
        --no-dashboard --dashboard-address 127.0.0.1:0 "$@"
    ;;
worker)
    [ $# -ge 2 ] || fail "$usage"
    use_certificates
    scheduler=$1 host=$2
    shift 2
    exec dask worker "$scheduler" --protocol tls --host "$host" \
        --no-dashboard --dashboard-address 127.0.0.1:0 "$@"
    ;;
run)
    [ $# -ge 1 ] || fail "$usage"
    use_certificates
    exec "$@"
    ;;
*)
    fail "$usage"
    ;;
esac
