package import Core
package import Operators
package import Streams

/// Is told what each stage of a run emits.
package typealias Trace = Pipeline.Trace

/// What the runs on one loop need from outside the broker. A simulation gives its own.
package struct Services {
  var outbound: any Outbound
  package let log: (_ message: String, _ isError: Bool) -> Void
  package var random: () -> Double = { .random(in: 0..<1) }
  /// Whether the loop expires subjects and values by a timer of its own.
  package var sweeps = true
  /// What watches the stages of a shared pipeline's runs.
  package var trace: (Name) -> Trace? = { _ in nil }
  package var didSpend: (_ steps: Int) -> Void = { _ in }
  package var didPublish: (Assignment) -> Void = { _ in }

  package init(outbound: any Outbound, log: @escaping (_ message: String, _ isError: Bool) -> Void)
  {
    self.outbound = outbound
    self.log = log
  }
}
