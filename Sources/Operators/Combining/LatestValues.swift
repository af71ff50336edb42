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
      try context.reject(error, at: item.age)
      return nil
    }
  }

  mutating func transfer(_ archive: Archive) {
    for index in values.indices {
      var value = values[index]
      archive.transfer(&value)
      if let value { set(value, at: index) }
    }
  }
}
