import Core
import Signals
import Streams

/// An assignment as a snapshot holds it.
struct SavedAssignment: Transferable {
  static var blank: Self { Self() }

  private var subject: Name?
  private var bytes: [UInt8] = []
  private var hops = 0
  private var completion: Completion?

  private init() {}

  init(_ assignment: Assignment) {
    subject = assignment.subject
    switch assignment.content {
    case .value(let bytes, let hops):
      self.bytes = bytes
      self.hops = hops
    case .completion(let completion): self.completion = completion
    }
  }

  /// `nil` if the snapshot is damaged.
  var assignment: Assignment? {
    let content = completion.map(Assignment.Content.completion) ?? .value(bytes, hops: hops)
    return subject.map { Assignment(content, to: $0) }
  }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(name: &subject)
    var value = Payload(minified: bytes)
    archive.transfer(&value)
    bytes = value.encoded
    archive.transfer(&hops)
    archive.transfer(&completion)
  }
}
