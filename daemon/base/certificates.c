#include "base/certificates.h"

#include "base/files.h"

const char *certificates_file(void) {
  static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
  if (g_getenv("SSL_CERT_FILE"))
    return g_getenv("SSL_CERT_FILE");
  for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++)
    if (files_is_file(bundles[i]))
      return bundles[i];
  return NULL;
}
