package import Streams

/// What the runs on one loop need from outside the broker. A simulation gives its own.
package struct Services {
  let outbound: any Outbound
  let log: (_ message: String, _ isError: Bool) -> Void
  var random: () -> Double = { .random(in: 0..<1) }
  var didPublish: (Assignment) -> Void = { _ in }

  package init(outbound: any Outbound, log: @escaping (_ message: String, _ isError: Bool) -> Void)
  {
    self.outbound = outbound
    self.log = log
  }
}
