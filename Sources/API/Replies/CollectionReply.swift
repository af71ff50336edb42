import Core
import JSON

/// A JSON body that holds arrays or objects of any size, whose elements are encoded only as they are
/// about to be sent.
final class CollectionReply: ReplySource {
  enum Fragment {
    /// Text that opens or closes a collection.
    case text(String)
    /// An element of an array, or with a key a member of an object. It is left out if it is `nil` by
    /// then. The key must need no escapes.
    case element(key: String? = nil, () -> JSON?)
  }

  private let memory: ReplyMemory
  private let nextFragments: () -> [Fragment]?
  private var fragments: ArraySlice<Fragment>
  private var needsComma = false

  /// - Parameter nextFragments: Gives those that follow, after a bounded share of work that may find
  ///   none. It returns `nil` at the end.
  init(
    _ fragments: [Fragment], memory: ReplyMemory,
    followedBy nextFragments: @escaping () -> [Fragment]? = { nil }
  ) {
    self.fragments = fragments[...]
    self.memory = memory
    self.nextFragments = nextFragments
  }

  func next(then completion: @escaping (ReplyStep) -> Void) {
    var part = ReplyPart()
    while part.text.count < ReplyPart.targetSize, part.large == nil {
      guard let fragment = fragments.first else {
        guard let more = nextFragments() else { return completion(.last(part)) }
        fragments = more[...]
        break
      }
      guard add(fragment, to: &part) else {
        return completion(part.text.isEmpty ? .needsMemory : .part(part))
      }
      fragments.removeFirst()
    }
    completion(.part(part))
  }

  /// Returns `false`, and adds nothing, if the fragment is large and there is no memory for it.
  private func add(_ fragment: Fragment, to part: inout ReplyPart) -> Bool {
    switch fragment {
    case .text(let text):
      part.text += text.utf8
      needsComma = false
    case .element(let key, let element):
      guard let bytes = element()?.encoded else { return true }
      if bytes.count > ReplyPart.targetSize {
        guard let buffer = memory.admit(bytes) else { return false }
        part.large = buffer
      }
      if needsComma { part.text.append(ascii: ",") }
      if let key { part.text += "\"\(key)\":".utf8 }
      if part.large == nil { part.text += bytes }
      needsComma = true
    }
    return true
  }
}
