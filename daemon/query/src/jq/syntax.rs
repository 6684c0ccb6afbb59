//! Parses with jaq's parser, at jq's precedence.
//!
//! jaq binds `%` tighter than `*`, and `//` tighter than an assignment. jq does neither. The parsed tree no longer
//! shows parentheses, so it cannot be put right afterwards. Instead each such operator goes through the parser as a
//! word between two *carriers*, which are operators of the right precedence: `a % b` is parsed as `a * % * b`.

use echolot_proto::text::shorten;
use jaq_core::load::lex::{StrPart, Tok, Token};
use jaq_core::load::parse::{BinaryOp, Def, Term};
use jaq_core::load::{Lexer, Parser};
use jaq_core::ops::Math;

/// A parsed filter, or a part of one.
pub(super) type FilterTree<'s> = Term<&'s str>;
type Operator<'s> = BinaryOp<&'s str>;

/// Parses a user's filter. The tree has carriers in it, which [`without_carriers`] takes out.
pub(super) fn parse_filter(code: &str) -> Result<FilterTree<'_>, String> {
    let tokens = Lexer::new(code).lex().map_err(|errors| {
        errors.first().map(|(expected, found)| syntax_message(expected.as_str(), found)).unwrap_or_default()
    })?;
    if matches!(tokens.first(), Some(Token("import" | "include" | "module", _))) {
        return Err("A jq filter cannot load modules or files".to_owned());
    }
    // The filter is first parsed as it was written, so that a message never quotes a carrier.
    if let Err(message) = parse_tokens(&tokens) {
        return Err(if code.contains(" ?// ") { format!("{message}. `?//` is not supported") } else { message });
    }
    parse_tokens(&with_carriers(tokens))
}

/// Parses our own definitions, which are known to be valid.
pub(super) fn parse_prelude(source: &str) -> Vec<Def<&str>> {
    let tokens = with_carriers(Lexer::new(source).lex().expect("constant definitions"));
    Parser::new(&tokens).parse(|parser| parser.defs()).expect("constant definitions")
}

fn parse_tokens<'s>(tokens: &[Token<&'s str>]) -> Result<FilterTree<'s>, String> {
    Parser::new(tokens).parse(|parser| parser.term()).map_err(|errors| {
        let Some((expected, found)) = errors.first() else { return String::new() };
        syntax_message(expected.as_str(), found.map_or("", |token| token.0))
    })
}

fn syntax_message(expected: &str, found: &str) -> String {
    if found.is_empty() {
        format!("The jq filter ends where it needs: {expected}")
    } else {
        format!("The jq filter has `{}` where it needs: {expected}", shorten(found, 40))
    }
}

/// Returns what an operator means and what carries it, if jaq gives it another precedence than jq.
fn carried(symbol: &str) -> Option<(Operator<'static>, &'static str)> {
    Some(match symbol {
        "%" => (BinaryOp::Math(Math::Rem), "*"),
        "//" => (BinaryOp::Alt, "="),
        "=" => (BinaryOp::Assign, "//"),
        "|=" => (BinaryOp::Update, "//"),
        "//=" => (BinaryOp::UpdateAlt, "//"),
        "+=" => (BinaryOp::UpdateMath(Math::Add), "//"),
        "-=" => (BinaryOp::UpdateMath(Math::Sub), "//"),
        "*=" => (BinaryOp::UpdateMath(Math::Mul), "//"),
        "/=" => (BinaryOp::UpdateMath(Math::Div), "//"),
        "%=" => (BinaryOp::UpdateMath(Math::Rem), "//"),
        _ => return None,
    })
}

fn with_carriers(tokens: Vec<Token<&str>>) -> Vec<Token<&str>> {
    let mut changed = Vec::new();
    for token in tokens {
        match carried(token.0) {
            Some((_, carrier)) => {
                changed.extend([Token(carrier, Tok::Sym), Token(token.0, Tok::Word), Token(carrier, Tok::Sym)]);
            }
            None => changed.push(with_carriers_inside(token)),
        }
    }
    changed
}

fn with_carriers_inside(Token(text, kind): Token<&str>) -> Token<&str> {
    let inside_part = |part| match part {
        StrPart::Term(token) => StrPart::Term(with_carriers_inside(token)),
        literal => literal,
    };
    match kind {
        Tok::Block(tokens) => Token(text, Tok::Block(with_carriers(tokens))),
        Tok::Str(parts) => Token(text, Tok::Str(parts.into_iter().map(inside_part).collect())),
        other => Token(text, other),
    }
}

/// Returns the operands and the operator that a parsed operation stands for.
pub(super) fn without_carriers<'s>(
    left: FilterTree<'s>,
    operator: Operator<'s>,
    right: FilterTree<'s>,
) -> (FilterTree<'s>, Operator<'s>, FilterTree<'s>) {
    let meaning = |word: &FilterTree| match word {
        Term::Call(symbol, _) => carried(symbol).map(|(operator, _)| operator),
        _ => None,
    };
    // The carriers `*` and `//` group to the left, and `=` groups to the right.
    let on_left = if let Term::BinOp(_, _, word) = &left { meaning(word) } else { None };
    let on_right = if let Term::BinOp(word, _, _) = &right { meaning(word) } else { None };
    match (left, on_left, right, on_right) {
        (Term::BinOp(left, _, _), Some(meant), right, _) => (*left, meant, right),
        (left, _, Term::BinOp(_, _, right), Some(meant)) => (left, meant, *right),
        (left, _, right, _) => (left, operator, right),
    }
}
