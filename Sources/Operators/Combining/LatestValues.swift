import Streams

/// The newest value of each of several inputs.
struct LatestValues {
  private var values: [Payload?]
  /// How many inputs have had no value yet.
  private var missing: Int
  private(set) var footprint = 0

  init(count: Int) {
    values = Array(repeating: nil, count: count)
    missing = count
  }

  var isEmpty: Bool { missing == values.count }

  mutating func set(_ value: Payload, at index: Int) {
    if values[index] == nil { missing -= 1 }
    footprint += value.footprint - (values[index]?.footprint ?? 0)
    values[index] = value
  }

  /// The array that `item` brings about, once every input has had a value.
  func combined(for item: Item, in context: Context) throws(Halt) -> Item? {
    guard missing == 0 else { return nil }
    do {
      return item.replacing(try context.array(of: values.lazy.compactMap { $0 }))
    } catch {
      try context.reject(item, as: error)
      return nil
    }
  }

  mutating func transfer(_ archive: Archive) {
    // An edit may have changed how many inputs there are.
    let count = archive.version >= 2 ? archive.exchange(count: values.count) : values.count
    for index in 0..<count {
      var value = index < values.count ? values[index] : nil
      archive.transfer(&value)
      if let value, index < values.count { set(value, at: index) }
    }
  }
}
