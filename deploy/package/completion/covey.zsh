#compdef covey
# Completion for zsh. The command itself knows what to offer.

local -a offers=(${(f)"$(covey --complete "${(@)words[2,CURRENT-1]}" "$PREFIX")"})
offers=(${${${offers//:/\\:}/$'\t'/:}%:})
if (($#offers)); then _describe covey offers; else _files; fi
