#compdef triga
# Completion for zsh. It reads --help as it goes, so it suits whichever triga is installed.

local program=$words[1]
local -a subject=($words[2]) found
[[ $subject == sim ]] && ((CURRENT > 3)) && subject+=($words[3])

local commands='/^  triga /d; s/^  \([a-z][a-z-]*\)  */\1:/p'
local options_listed='s/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\) \([A-Z][^ ]*\)\{0,1\} */\2:/p'
local first_column='listing && /^[^ ]/ { print $1 } /^(ID|NODE) / { listing = 1 }'

if ((CURRENT == 2)) || [[ $subject == help ]]; then
    found=(${(f)"$($program --help | sed -n $commands)"})
    _describe command found
elif ((${words[(i)--]} < CURRENT)); then
    local dashes=${words[(i)--]}
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
elif [[ $PREFIX == -* ]]; then
    found=(${(f)"$($program $subject --help 2>/dev/null | sed -n $options_listed)"})
    _describe option found
elif [[ $words[CURRENT-1] == --on ]]; then
    compadd cpu gpu fpga
elif [[ $subject == (sim|policy) ]] && ((CURRENT == 3)); then
    found=(${(f)"$($program $subject --help | sed -n $commands)"})
    _describe command found
elif [[ $subject == (show|why|logs|exec|wait|cancel|hold|release|update) ]]; then
    compadd -- ${(f)"$($program jobs 2>/dev/null | awk $first_column)"}
elif [[ $subject == (drain|resume|reserve|remove) ]]; then
    compadd -- ${(f)"$($program nodes 2>/dev/null | awk $first_column)"}
else
    _files
fi
