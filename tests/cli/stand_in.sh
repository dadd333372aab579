# Stands in for stan-workflow in the Makefile's tests: it logs its arguments and writes the files asked for.
(IFS='|'; echo "$*") >> calls.log
step=$1
while [ $# -gt 0 ]; do
    case $1 in
        --output) touch "$2" ;;
        --depfile) printf '%s: included.stan\nincluded.stan:\n' "${2%.d}" > "$2" ;;
    esac
    shift
done
echo "result of $step"
[ ! -e "$step.fails" ]
