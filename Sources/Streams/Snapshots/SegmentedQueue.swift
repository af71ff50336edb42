import Core

/// A first-in, first-out queue in a stage's state. It is saved in segments of consecutive elements,
/// each a part of a `PartSet`, so a save writes only the segments that have changed.
///
/// Copies share the record of what has been saved, so only one of them may be changed.
package struct SegmentedQueue<Element>: RandomAccessCollection {
  private static var segmentLength: Int { 16 }

  private var elements = Deque<Element>()
  /// An element keeps its index for as long as it is in the queue. A restored queue starts at 0.
  package private(set) var startIndex = 0
  /// It is made when a long queue is first saved, so a short one costs no more than a `Deque`.
  private var partSet: PartSet?

  package init() {}

  package init(_ elements: some Sequence<Element>) {
    for element in elements { append(element) }
  }

  package var endIndex: Int { startIndex + elements.count }
  package var isEmpty: Bool { elements.count == 0 }
  /// Whether it has been saved in parts of its own, which are deleted when it is released.
  package var hasOwnParts: Bool { partSet != nil }

  package subscript(index: Int) -> Element {
    get { elements[index - startIndex] }
    set {
      elements[index - startIndex] = newValue
      markChanged(at: index)
    }
  }

  package mutating func append(_ element: Element) {
    markChanged(at: endIndex)
    elements.append(element)
  }

  @discardableResult
  package mutating func popFirst() -> Element? {
    guard let element = elements.popFirst() else { return nil }
    markChanged(at: startIndex)
    startIndex += 1
    return element
  }

  /// Call it when an element that is an object has changed.
  func markChanged(at index: Int) { partSet?.markChanged(index / Self.segmentLength) }

  /// Saves the queue by calling `save` with each element of the segments that have changed.
  package mutating func save(to archive: Archive, _ save: (Element) -> Void) {
    let first = startIndex / Self.segmentLength
    let segments = first..<(isEmpty ? first : (endIndex - 1) / Self.segmentLength + 1)
    if segments.count > PartSet.maxInlineCount, partSet == nil { partSet = PartSet() }
    func saveSegment(_ segment: Int) {
      let start = segment * Self.segmentLength
      let indices = (start..<start + Self.segmentLength).clamped(to: indices)
      _ = archive.exchange(count: indices.count)
      for index in indices { save(self[index]) }
    }
    guard let partSet else { return PartSet.saveInline(segments, to: archive, saveSegment) }
    partSet.transfer(segments, archive, saveSegment)
  }

  /// Calls `restore` once for each element that `save` has saved, oldest first.
  package static func restoreElements(from archive: Archive, _ restore: () -> Void) {
    func restoreSegment(_: Int) {
      for _ in 0..<archive.exchange(count: 0) { restore() }
    }
    // Version 1 has one list.
    guard archive.version >= 2 else { return restoreSegment(0) }
    PartSet().transfer(0..<0, archive, restoreSegment)
  }
}

extension SegmentedQueue: Transferable where Element: Transferable {
  package static var blank: Self { Self() }

  package mutating func transfer(_ archive: Archive) {
    guard archive.isRestoring else {
      return save(to: archive) { element in
        var element = element
        element.transfer(archive)
      }
    }
    self = Self()
    Self.restoreElements(from: archive) {
      var element = Element.blank
      element.transfer(archive)
      append(element)
    }
  }
}
