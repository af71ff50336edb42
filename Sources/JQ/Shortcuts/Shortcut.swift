import Core
import JSON

/// A program that sees its input only as `.name`, as most filters and maps do.
///
/// It runs on the input's text and reads just those members. What is done to them is left to the
/// program's own nodes and operations, so that the language is not implemented twice.
final class Shortcut: Sendable {
  /// Each number is an index: into the finder's places, into `terms` or into `nodes`.
  enum Term {
    case member(Int)
    /// A node that ignores its input.
    case constant(node: Int)
    case piped(Int, intoNode: Int)
    case binary(Operation, Int, Int)
    case logical(shortCircuitsOn: Bool, Int, Int)
  }

  struct Member {
    /// The text before the value: a brace or a comma, the key, and a colon.
    let label: [UInt8]
    let term: Int
  }

  let finder: MemberFinder
  let terms: [Term]
  let nodes: [Node]
  /// Set if the program builds an object. Otherwise its result is the last term's.
  let members: [Member]?

  init?(_ main: Node) {
    guard main.isSingular else { return nil }
    var builder = Builder()
    if let plain = (main.filter as? ObjectConstruction)?.plainMembers, !plain.isEmpty {
      var members: [Member] = []
      for (key, node) in plain {
        guard let term = builder.add(node) else { return nil }
        let label = (members.isEmpty ? "{" : ",").utf8 + JSON.string(key).encoded + ":".utf8
        members.append(Member(label: label, term: term))
      }
      self.members = members
    } else {
      guard builder.add(main) != nil else { return nil }
      members = nil
    }
    finder = builder.finder
    terms = builder.terms
    nodes = builder.nodes
  }

  private struct Builder {
    /// It also bounds the recursion, here and when the terms are evaluated.
    private var room = 64

    var finder = MemberFinder()
    var terms: [Term] = []
    var nodes: [Node] = []

    mutating func add(_ node: Node) -> Int? {
      room -= 1
      guard room >= 0, let term = term(for: node) else { return nil }
      terms.append(term)
      return terms.count - 1
    }

    private mutating func term(for node: Node) -> Term? {
      switch node.filter {
      case let field as Field:
        return field.name.flatMap { finder.add($0) }.map(Term.member)
      case is Literal, is SuppliedVariable:
        return .constant(node: keep(node))
      case let pipe as Pipe:
        return add(pipe.left).map { .piped($0, intoNode: keep(pipe.right)) }
      case let binary as Binary:
        guard let left = add(binary.left), let right = add(binary.right) else { return nil }
        return .binary(binary.operation, left, right)
      case let logical as Logical:
        guard let left = add(logical.left), let right = add(logical.right) else { return nil }
        return .logical(shortCircuitsOn: logical.shortCircuitsOn, left, right)
      default:
        return nil
      }
    }

    private mutating func keep(_ node: Node) -> Int {
      nodes.append(node)
      return nodes.count - 1
    }
  }
}
