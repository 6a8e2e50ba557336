# shellcheck shell=bash
# Options, table names and fault names come from the program itself.
_rankscope() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    case $before in
    table | --pane) choices=$("$1" table | cut -d' ' -f1) ;;
    --format) choices="text csv json markdown html" ;;
    --fail-on) choices="low medium high" ;;
    --against) choices="peers steps baseline" ;;
    --layout) choices="steps hosts stages" ;;
    --fault) choices=$("$1" demo --fault '?' 2>&1 | sed 's/.*: //; s/ (.*//; s/,//g') ;;
    --figure) choices=$("$1" --figure '?' 2>&1 | sed 's/.*: //; s/ (.*//; s/,//g') ;;
    --late-start) choices="none profiler record" ;;
    *)
        if [[ $word == -* ]]; then
            choices=$({ "$1" --help && "$1" help view && "$1" table --help && "$1" demo --help; } | grep -o '^  --[a-z-]*')
        elif ((COMP_CWORD == 1)); then
            choices="report table diff trace index demo help"
            compopt -o plusdirs 2>/dev/null
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _rankscope rankscope
