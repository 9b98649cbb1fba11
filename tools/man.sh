#!/usr/bin/env bash
# man.sh PROGRAM SETTINGS_PAGE MANDIR: writes a page for the program and each command from its help, and assay.ini(5).
set -euo pipefail
program=$1 settings=$2 mandir=$3
mkdir -p "$mandir/man1" "$mandir/man5"
version=$("$program" --version)

page() {
    local name=$1 summary=$2 help=$3
    help2man --no-info --locale=C.UTF-8 --name="$summary" --help-option="$help" --version-string="${version#* }" \
        --source="$version" --opt-include=<(printf '[see also]\n%s\n' "$4") "$program" |
        sed "s/^\.TH ASSAY /.TH ${name^^} /; s/^assay \\\\- /$name \\\\- /" >"$mandir/man1/$name.1"
}

others=
while read -r command summary; do
    page "assay-$command" "${summary,}" "$command --help" 'assay(1), assay.ini(5)'
    others+="assay-$command(1), "
done < <("$program" --help | sed -n '/^Commands:/,/^$/s/^  //p')
page assay 'a data-quality gate for PostgreSQL' --help "${others}assay.ini(5)"

{
    printf '# NAME\n\nassay.ini - settings of assay, a data-quality gate for PostgreSQL\n\n'
    cat "$settings"
} | lowdown -s -Tman -Mtitle=ASSAY.INI -Msection=5 -Msource="$version" --out-no-smarty --nroff-no-links \
    >"$mandir/man5/assay.ini.5"
