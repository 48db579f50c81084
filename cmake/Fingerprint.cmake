# Writes a C++ file, OUTPUT, that holds a hash of the file PLUGIN.

file(SHA256 "${PLUGIN}" hash)
string(SUBSTRING "${hash}" 0 16 hash)
file(WRITE "${OUTPUT}" "const char *PluginFingerprint = \"${hash}\";\n")
