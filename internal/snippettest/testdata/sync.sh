# Every client takes a URL, a header's name and its value for each POST, and prints each reply's body or "failed".
set -eu
eval "$(cat ratetop.sh)"
while [ $# -gt 0 ]; do
  curl -s --cacert ca.pem -H "$2: $3" -d 'private question' "$1" || printf failed
  echo
  shift 3
done
