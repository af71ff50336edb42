package import Core
package import HTTP

/// What the HTTP/2 connections of one loop share. It belongs to that loop.
package final class HTTP2Context {
  let loop: Loop
  let limits: Limits
  let maxStreams: Int
  let account: MemoryAccount
  /// What they share with the connections of other versions.
  let common: ConnectionContext
  var headEncoder = HeadEncoder()
  /// Where a connection gathers frames for one write. It is empty between uses.
  var output: [UInt8] = []

  /// `maxStreams` is how many requests one connection may have open at once.
  package init(_ common: ConnectionContext, maxStreams: Int, account: MemoryAccount) {
    self.common = common
    self.maxStreams = maxStreams
    self.account = account
    loop = common.loop
    limits = common.limits
  }
}
