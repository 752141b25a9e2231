//! Makes a tree of an expression's tokens.

use std::iter::Peekable;
use std::vec::IntoIter;

use ecow::EcoString;

use super::tokens::Token;

/// The height of a tree, which bounds the recursion of whatever walks it.
const MAX_DEPTH: usize = 100;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

#[derive(Debug)]
pub enum Expression {
    /// A literal or a name.
    Atom(Token),
    List(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    Select {
        of: Box<Expression>,
        field: EcoString,
        is_optional: bool,
    },
    Index {
        of: Box<Expression>,
        index: Box<Expression>,
        is_optional: bool,
    },
    /// A method's receiver is its first argument.
    Call {
        name: EcoString,
        arguments: Vec<Expression>,
    },
    Unary(&'static str, Box<Expression>),
    /// Operands with operators of one precedence between them.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    Choice(Box<[Expression; 3]>),
}

pub fn parse(tokens: Vec<Token>) -> Option<Expression> {
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), depth: 0 };
    parser.expression().filter(|_| parser.tokens.peek().is_none())
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
    depth: usize,
}

impl Parser {
    fn take(&mut self, signs: &[&'static str]) -> Option<&'static str> {
        let sign = signs.iter().copied().find(|sign| self.tokens.peek() == Some(&Token::Sign(sign)))?;
        self.tokens.next();
        Some(sign)
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())
    }

    fn expression(&mut self) -> Option<Expression> {
        let depth = self.depth;
        self.descend()?;
        let mut expression = self.chain(0)?;
        if self.take(&["?"]).is_some() {
            let then = self.chain(0)?;
            self.take(&[":"])?;
            expression = Expression::Choice(Box::new([expression, then, self.expression()?]));
        }
        self.depth = depth;
        Some(expression)
    }

    fn chain(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while let Some(operator) = self.take(operators) {
            rest.push((operator, self.chain(level + 1)?));
        }
        Some(if rest.is_empty() { first } else { Expression::Chain(Box::new(first), rest) })
    }

    fn operand(&mut self) -> Option<Expression> {
        let depth = self.depth;
        self.descend()?;
        let mut operand = match self.take(&["!", "-"]) {
            Some(operator) => Expression::Unary(operator, Box::new(self.operand()?)),
            None => self.primary()?,
        };
        while let Some(sign) = self.take(&[".", "["]) {
            self.descend()?;
            operand = self.member(operand, sign)?;
        }
        self.depth = depth;
        Some(operand)
    }

    fn member(&mut self, of: Expression, sign: &str) -> Option<Expression> {
        let is_optional = self.take(&["?"]).is_some();
        if sign == "[" {
            let index = Box::new(self.expression()?);
            self.take(&["]"])?;
            return Some(Expression::Index { of: Box::new(of), index, is_optional });
        }
        let Token::Name(field) = self.tokens.next()? else { return None };
        if self.take(&["("]).is_none() {
            return Some(Expression::Select { of: Box::new(of), field, is_optional });
        }
        let mut arguments = self.list(")", Parser::expression)?;
        match of {
            Expression::Atom(Token::Name(library)) if ["cel", "optional", "sets"].contains(&library.as_str()) => {
                Some(Expression::Call { name: ecow::eco_format!("{library}.{field}"), arguments })
            }
            receiver => {
                arguments.insert(0, receiver);
                Some(Expression::Call { name: field, arguments })
            }
        }
    }

    fn primary(&mut self) -> Option<Expression> {
        Some(match self.tokens.next()? {
            Token::Sign("(") => self.expression().filter(|_| self.take(&[")"]).is_some())?,
            Token::Sign("[") => Expression::List(self.list("]", Parser::expression)?),
            Token::Sign("{") => Expression::Map(self.list("}", |parser| {
                let key = parser.expression()?;
                parser.take(&[":"])?;
                Some((key, parser.expression()?))
            })?),
            Token::Sign(_) => return None,
            Token::Name(name) if self.take(&["("]).is_some() => {
                Expression::Call { name, arguments: self.list(")", Parser::expression)? }
            }
            atom => Expression::Atom(atom),
        })
    }

    fn list<T>(&mut self, end: &'static str, item: impl Fn(&mut Parser) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.take(&[end]).is_none() {
            items.push(item(self)?);
            if self.take(&[","]).is_none() {
                self.take(&[end])?;
                break;
            }
        }
        Some(items)
    }
}
