#compdef cnet
# Zsh completion for cnet. Commands, options and topics come from the binary's own help.

local cnet=${~words[1]} line action
local -a found match mbegin mend

if ((CURRENT == 2)); then
    for line in ${(f)"$($cnet --help 2>/dev/null)"}; do
        [[ $line =~ '^  ([a-z]+) +(.*)' ]] && found+=("$match[1]:$match[2]")
    done
    _describe command found
    return
fi

for line in ${(f)"$($cnet $words[2] --help 2>/dev/null)"}; do
    [[ $line =~ '^  (-., )?(--[a-z-]+)( [A-Z][^ ]*)? +(.*)' ]] || continue
    case $match[2]$match[3] in
    (--split*) action=':split:(test validation train)' ;;
    (--task*) action=':task:(classify regress forecast)' ;;
    (*' DIR' | *' RUN' | *' SWEEP') action=':folder:_files -/' ;;
    (*' FILE') action=':file:_files' ;;
    (*' '*) action=":${match[3]# }: " ;;
    (*) action= ;;
    esac
    found+=("*${match[2]}[${match[4]//]/\\]}]$action")
done

action=_files
[[ $words[2] == help ]] && action="(${(j: :)${(f)"$($cnet help --list)"}})"
shift words
((CURRENT--))
_arguments -S $found ":operand:$action"
