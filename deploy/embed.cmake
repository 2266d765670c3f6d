# Writes OUT, a C file that holds the comma-separated FILES below ROOT. See daemon/base/assets.h.
string(REPLACE "," ";" files "${FILES}")
set(entries "")
foreach(file IN LISTS files)
  file(READ "${ROOT}/${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${file}\", \"${escaped}\"},\n")
endforeach()
file(WRITE "${OUT}" "#include \"base/assets.h\"\n\nconst Asset assets[] = {\n${entries}    {0, 0}};\n")
