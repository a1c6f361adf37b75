# Writes `analyser_identity` (see src/store/cache_keys.h) to `output`: the version, and a hash of `files`.
set(hashes "")
foreach(path ${files})
    file(SHA256 "${path}" hash)
    string(APPEND hashes "${hash}")
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING "${hash}" 0 12 hash)
file(WRITE "${output}" "#include \"store/cache_keys.h\"\n\n"
                       "const char analyser_identity[] = PTXSTAT_VERSION \"+${hash}\";\n")
