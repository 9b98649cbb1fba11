# shellcheck shell=bash
# Completes assay's commands and options from its own help, and otherwise file names.
_assay() {
    local word=${COMP_WORDS[COMP_CWORD]} command choices
    local commands
    commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
    command=$(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD-1}" | grep -Fxm1 "$commands")
    if [[ $word == -* ]]; then
        choices=$("$1" ${command:+"$command"} --help | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p')
    elif [[ -z $command && $3 != --config ]]; then
        choices=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _assay assay
