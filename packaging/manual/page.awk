# Turns the text of --help into a manual page. `name` and `version` are given with -v.
#
# The help is paragraphs: the usage, a summary, and then prose, examples and lists. A paragraph whose
# first line is a few words and a colon has that as its heading.

BEGIN {
    RS = ""
    FS = "\n"
}

# For roff, to which a hyphen is not the minus of an option.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function print_verbatim(first,    i) {
    print ".EX"
    for (i = first; i <= NF; i++)
        print escaped($i)
    print ".EE"
}

function print_prose(first,    i) {
    for (i = first; i <= NF; i++)
        print escaped($i)
}

# An entry is a word, or an option with its value, and then text that may go on below.
function print_list(first,    i, line) {
    for (i = first; i <= NF; i++) {
        line = $i
        if (match(line, /^  (-[a-zA-Z], )?[^ ]+( [A-Z][A-Z0-9:=.[\]]*(yaml|svg)?)? /)) {
            print ".TP\n\\fB" escaped(substr(line, 3, RLENGTH - 3)) "\\fR"
            line = substr(line, RLENGTH)
        }
        sub(/^ +/, "", line)
        print escaped(line)
    }
}

NR == 1 {
    usage = $0
    sub(/^Usage: /, "", usage)
    gsub(/\n +/, "\n", usage)
    next
}

NR == 2 {
    summary = $0 ~ /^ / ? "the commands of " name : tolower(substr($1, 1, 1)) substr($1, 2)
    sub(/\.$/, "", summary)
    print ".TH " toupper(name) " 1 \"\" \"" version "\" \"triga manual\""
    print ".SH NAME\n" name " \\- " escaped(summary)
    print ".SH SYNOPSIS"
    lines = split(usage, forms, "\n")
    for (i = 1; i <= lines; i++)
        print escaped(forms[i]) (i < lines ? "\n.br" : "")
    section = "DESCRIPTION"
    print ".SH " section
}

{
    first = 1
    if ($1 ~ /^[A-Z][a-z]*( [a-z]+)?:$/) {
        section = toupper(substr($1, 1, length($1) - 1))
        print ".SH " section
        first = 2
    } else if (section == "OPTIONS") {
        section = "NOTES"
        print ".SH " section
    } else if (NR > 2) {
        print ".PP"
    }

    if ($first !~ /^ /)
        print_prose(first)
    else if (section ~ /^EXAMPLE/ || $first !~ /^  (-|[^ ]+  )/)
        print_verbatim(first)
    else
        print_list(first)
}

END {
    print ".SH SEE ALSO"
    if (name != "triga")
        print ".BR triga (1)."
    print "The guides are in \\fIshare/doc/triga\\fR, beside this manual."
}
