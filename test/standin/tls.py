"""Certificates made on the spot, so that the repository holds no key."""

import ssl
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Certificate:
    path: Path  # self-signed, so this is also the CA bundle that trusts it
    key: Path

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path, self.key)
        return context


def make_certificate(directory, subject_alt_name="IP:127.0.0.1"):
    folder = Path(tempfile.mkdtemp(prefix="tls-", dir=directory))
    certificate = Certificate(folder / "certificate.pem", folder / "key.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-days", "2", "-subj", f"/CN={folder.name}", "-addext", f"subjectAltName={subject_alt_name}",
                    "-keyout", certificate.key, "-out", certificate.path], check=True, capture_output=True)
    return certificate
