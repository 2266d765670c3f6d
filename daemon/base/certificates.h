// Where this system keeps the certificates that it trusts.
#pragma once

// SSL_CERT_FILE, else the bundle of Debian, RHEL or SUSE, else NULL. A TLS library knows only the
// place on the system that it was built for.
const char *certificates_file(void);
