# shellcheck shell=bash
# COVEY_DOMAIN: its settings, where its certificate is kept, and nginx's part in it.

readonly LETS_ENCRYPT=https://acme-v02.api.letsencrypt.org/directory

check_domain() {
    local label='[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?'
    local name=${COVEY_DOMAIN,,} LC_ALL=C
    name=${name%.}
    if [[ ! $name =~ ^($label\.)+$label$ || $name =~ \.[0-9]+$ ]] || ((${#name} > 240)); then
        bad_setting "COVEY_DOMAIN must be one host name in ASCII, such as covey.example.com, with \
no https:// or port, not \"$COVEY_DOMAIN\"."
    fi
    COVEY_DOMAIN=$name
}

check_authority() {
    local reserved='(^|\.)(test|example|invalid|localhost|local|internal|arpa|example\.(com|net|org))$'
    if [[ -z ${COVEY_ACME_URL:-} && $COVEY_DOMAIN =~ $reserved ]]; then
        bad_setting "Let's Encrypt does not certify a reserved name such as $COVEY_DOMAIN. Set \
COVEY_DOMAIN to a public name of yours, or COVEY_ACME_URL to an authority of your own."
    fi
    : "${COVEY_ACME_URL:=$LETS_ENCRYPT}"
    [[ $COVEY_ACME_URL =~ ^https://[[:graph:]]+$ ]] ||
        bad_setting "COVEY_ACME_URL must be the https:// address of an ACME directory."
    [[ ${COVEY_ACME_EMAIL:-} =~ ^([[:alnum:]._+-]+@[[:alnum:].-]+)?$ ]] ||
        bad_setting "COVEY_ACME_EMAIL must be one email address, not \"$COVEY_ACME_EMAIL\"."
    [[ -z ${COVEY_ACME_CA:-} ]] || openssl x509 -noout -in "$COVEY_ACME_CA" 2>/dev/null ||
        bad_setting "COVEY_ACME_CA ($COVEY_ACME_CA) is not a readable file of PEM certificates."
}

# Comes before the other settings are read, since a domain changes COVEY_LISTEN's default.
read_https_settings() {
    [[ -n ${COVEY_DOMAIN:-} ]] || return 0
    check_domain
    check_authority
    : "${COVEY_HTTP_PORT:=80}" "${COVEY_HTTPS_PORT:=443}"
    check_number COVEY_HTTP_PORT 65535
    check_number COVEY_HTTPS_PORT 65535
    ((COVEY_HTTP_PORT != COVEY_HTTPS_PORT)) ||
        bad_setting "COVEY_HTTP_PORT and COVEY_HTTPS_PORT must differ."

    : "${COVEY_PUBLIC_URL:=https://$COVEY_DOMAIN}"
    COVEY_PUBLIC_URL=${COVEY_PUBLIC_URL%/}
    [[ ${COVEY_PUBLIC_URL,,} =~ ^"https://$COVEY_DOMAIN"(:[0-9]{1,5})?$ ]] ||
        bad_setting "COVEY_PUBLIC_URL must be https://$COVEY_DOMAIN, with a port if need be, or unset."

    if [[ -z ${COVEY_LISTEN:-} ]]; then
        COVEY_LISTEN=0.0.0.0
        [[ ! -e /proc/net/if_inet6 ]] || export LAUNCH_ALSO_LISTEN='[::]'
    fi
    export COVEY_DOMAIN COVEY_ACME_URL COVEY_PUBLIC_URL
}

# domain_folder CERTIFICATES. Each authority has its own, so a change of authority (from a staging
# one, say) brings a new certificate at once.
domain_folder() {
    local digest
    digest=$(sha256sum <<<"$COVEY_ACME_URL")
    echo "$1/$COVEY_DOMAIN-${digest:0:8}"
}

# A key and its chain share one file, so that one rename replaces both.
is_certificate() {
    local certified held
    certified=$(openssl x509 -in "$1" -noout -pubkey 2>/dev/null) &&
        held=$(openssl pkey -in "$1" -pubout 2>/dev/null) &&
        [[ $certified == "$held" ]]
}

# new_key FILE OPTION... writes a key, and prints a request for the domain's certificate.
new_key() {
    openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1" &&
        openssl req -new -key "$1" -subj / -addext "subjectAltName=DNS:$COVEY_DOMAIN" "${@:2}"
}

# link_certificate FILE PREFIX. chain.pem has no key, and is shown to the services.
link_certificate() {
    ln -sf "$1" "$2/certificate.pem"
    sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$1" >"$2/chain.new"
    mv "$2/chain.new" "$2/chain.pem"
}

# write_https PREFIX CERTIFICATES adds what nginx/https.conf asks for.
write_https() {
    local kept stand_in
    kept=$(domain_folder "$2")/certificate.pem
    if is_certificate "$kept"; then
        link_certificate "$kept" "$1"
    else
        # nginx needs some certificate to start, and must run for the real one to be issued.
        rm -f "$1"/{certificate,chain}.pem
        stand_in=$(new_key "$1/certificate.pem" -x509 -subj '/CN=Covey has no certificate yet')
        echo "$stand_in" >>"$1/certificate.pem"
    fi
    mkdir -p "$1/challenges"

    {
        listen_on "$COVEY_HTTPS_PORT" ssl http2
        echo "include https.conf;"
        echo "error_page 497 =308 $COVEY_PUBLIC_URL\$request_uri;" # plain HTTP, sent to this port
    } >"$1/listen.conf"
    cat >"$1/redirect.conf" <<CONF
server {
    $(listen_on "$COVEY_HTTP_PORT")
    location /.well-known/acme-challenge/ { alias challenges/; }
    location / { return 308 $COVEY_PUBLIC_URL\$request_uri; }
}
CONF
}
