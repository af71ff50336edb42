/// Functions that differ in their number of arguments are different functions.
struct FunctionSignature: Hashable, CustomStringConvertible {
  let name: String
  let arity: Int

  var description: String { "\(name)/\(arity)" }
}
