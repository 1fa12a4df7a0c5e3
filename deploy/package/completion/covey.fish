# Completion for fish. The command itself knows what to offer.

function __covey_offers
    set -l typed (commandline --cut-at-cursor --current-token)
    covey --complete (commandline --cut-at-cursor --current-process --tokenize)[2..] "$typed" |
        string match --entire --regex .
end
complete --command covey --condition '__covey_offers >/dev/null' --no-files --arguments '(__covey_offers)'
