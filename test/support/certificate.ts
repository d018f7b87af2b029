/** Arguments for `openssl` that write a self-signed `<stem>.crt` for one name, and `<stem>.key`. */
export function selfSigned(stem, name) {
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
  const files = `-keyout ${stem}.key -out ${stem}.crt`;
  return `req -x509 ${key} ${files} -subj /CN=test -addext subjectAltName=${name}`.split(' ');
}
