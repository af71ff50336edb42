import CLibevent
import Core
import Glibc

/// Sends one `GET` and returns the status line, blocking for a few seconds at most.
package func probe(_ path: String, at address: Address) throws(SystemError) -> String {
  let descriptor = socket(address.family, Int32(SOCK_STREAM.rawValue), 0)
  guard descriptor >= 0 else { throw SystemError(cannot: "reach \(address.authority)") }
  defer { close(descriptor) }
  var patience = timeval(tv_sec: 3, tv_usec: 0)
  for option in [SO_RCVTIMEO, SO_SNDTIMEO] {
    setsockopt(descriptor, SOL_SOCKET, option, &patience, socklen_t(MemoryLayout<timeval>.size))
  }

  let request = "GET \(path) HTTP/1.0\r\nHost: \(address.authority)\r\n\r\n"
  var reply = [UInt8](repeating: 0, count: 1024)
  guard address.withSockaddr({ connect(descriptor, $0, $1) }) == 0,
    send(descriptor, request, request.utf8.count, Int32(MSG_NOSIGNAL)) >= 0,
    recv(descriptor, &reply, reply.count, Int32(MSG_WAITALL)) >= 0
  else {
    let code = errno
    throw SystemError(cannot: "reach \(address.authority)", code: code)
  }
  return String(utf8: reply.prefix { $0 >= 32 })
}
