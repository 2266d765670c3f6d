# Bash completion for cubisect. Every word offered comes from the program itself.
# shellcheck shell=bash

# Prints the candidates, one a line. Where there are none, bash offers file names.
_cubisect_words() {
  local program=${COMP_WORDS[0]/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]}
  local command='' previous='' probes=() word help usage
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] && continue # bash splits --probes=DIR in three
    if [[ $previous == --probes ]]; then
      probes=(--probes "${word/#\~/$HOME}")
    elif [[ -z $command && $word != -* ]]; then
      command=$word
    fi
    previous=$word
  done
  [[ $previous == --probes ]] && return
  if [[ -z $command ]]; then
    "$program" --help | sed -nE 's/^  ([a-z][a-z-]*) .*/\1/p'
    return
  fi
  help=$("$program" "$command" --help)
  [[ $previous == -* && ($help == *" $previous="* || $help =~ " $previous, --"[a-z-]+=) ]] && return
  if [[ $current == -* ]]; then
    sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help"
    return
  fi
  usage=$(sed -nE 's/^  cubisect [^]]*\]//p' <<<"$help")
  # In a usage line, words in lower case are typed as they stand.
  [[ $previous == "$command" ]] && grep -oE '[a-z][a-z-]*' <<<"${usage//--build/}"
  if [[ $usage == *PROBE* ]]; then
    "$program" list probes --json "${probes[@]}" | sed -nE 's/^ {6}"name": "(.*)",$/\1/p'
  fi
}

_cubisect() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    # Quoted, since a probe is named after a file.
    [[ $word == "${COMP_WORDS[COMP_CWORD]}"* ]] && COMPREPLY+=("$(printf %q "$word")")
  done < <(_cubisect_words 2>/dev/null)
  return 0
}

complete -o default -F _cubisect cubisect
