//! Parses pipelines, their commands and their operands.

use base::{Fault, Result};
use ecow::EcoBytes;

use super::lex::{Kind, Token};
use super::tree::{Command, Number, Operand, Pipeline, Run, Target, Term};
use super::{Parser, finish_run};
use crate::strconv;

const KEYWORDS: [&str; 10] = ["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

fn starts_operand(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Word | Field | Dot | Variable | Number | Char | String | LeftParen)
}

impl<'a> Parser<'a> {
    /// Parses up to a token of the kind `end`, which stays next. Also returns the second variable of a `range`.
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<(Pipeline, Target)> {
        let (names, assigns) = self.targets(context)?;
        let first = self.commands.len();
        while self.token.kind != end {
            if end == Kind::RightParen && self.token.kind == Kind::Close {
                return Err(self.lexer.error(self.token.start, "unclosed left paren"));
            }
            let command = self.command(context)?;
            let is_literal = matches!(command.head.term, Term::Nil | Term::Bool(_) | Term::Number(_) | Term::String(_));
            let is_dot = matches!(command.head.term, Term::Dot) && command.head.fields.is_empty();
            if (is_literal || is_dot) && self.commands.len() > first {
                return Err(self.lexer.error(command.head.offset as usize, "non executable command in pipeline"));
            }
            self.commands.push(command);
        }
        if self.commands.len() == first {
            return Err(self.lexer.error(self.token.start, format!("missing value for {context}")));
        }
        let [target, second] = names.map(|name| match name {
            None => Target::None,
            Some(name) if assigns => self.scope.slot(name).map_or(Target::Undefined, Target::Slot),
            Some(name) => Target::Slot(self.scope.declare(name)),
        });
        let commands = finish_run(&mut self.commands, first, &mut self.tree.commands);
        Ok((Pipeline { commands, target }, second))
    }

    /// The variables before `:=` or `=`, and whether it is `=`.
    fn targets(&mut self, context: &str) -> Result<([Option<&'a [u8]>; 2], bool)> {
        let mut names = [None; 2];
        for index in 0..2 {
            if self.token.kind != Kind::Variable {
                break;
            }
            let sign = { self.lexer }.token()?.kind;
            if !matches!(sign, Kind::Declare | Kind::Assign | Kind::Comma) {
                break;
            }
            let name = self.source(self.token);
            names[index] = Some(name);
            self.scope.mention(name);
            self.advance()?;
            let start = self.advance()?.start;
            if sign != Kind::Comma {
                return Ok((names, sign == Kind::Assign));
            }
            if context != "range" || index == 1 {
                return Err(self.lexer.error(start, format!("too many declarations in {context}")));
            }
            if self.token.kind != Kind::Variable {
                return Err(self.lexer.error(start, "range can only initialize variables"));
            }
        }
        Ok((names, false))
    }

    /// Makes a pipeline the one command of another.
    pub(super) fn parenthesize(&mut self, pipeline: Pipeline) -> Run<Command> {
        let offset = pipeline.commands.of(&self.tree.commands)[0].head.offset;
        let head = Operand { term: Term::Pipeline(pipeline), fields: Run::EMPTY, offset };
        self.tree.commands.push(Command { head, args: Run::EMPTY });
        Run::new(self.tree.commands.len() - 1..self.tree.commands.len())
    }

    fn command(&mut self, context: &str) -> Result<Command> {
        let head = self.operand(context)?;
        let first = self.operands.len();
        while self.token.follows_space && starts_operand(self.token.kind) {
            let argument = self.operand(context)?;
            self.operands.push(argument);
        }
        match self.token.kind {
            Kind::Pipe => drop(self.advance()?),
            Kind::Close | Kind::RightParen => {}
            _ => return Err(self.unexpected("operand")),
        }
        Ok(Command { head, args: finish_run(&mut self.operands, first, &mut self.tree.operands) })
    }

    fn operand(&mut self, context: &str) -> Result<Operand> {
        let token = self.token;
        let term = match token.kind {
            Kind::LeftParen => {
                self.nest()?;
                self.advance()?;
                let pipeline = self.pipeline("parenthesized pipeline", Kind::RightParen)?.0;
                self.nesting -= 1;
                Term::Pipeline(pipeline)
            }
            _ => self.term(context)?,
        };
        let first = self.tree.names.len();
        if token.kind == Kind::Field {
            self.tree.names.push(Run::new(token.start + 1..token.end));
        }
        self.advance()?;
        while self.token.kind == Kind::Field && !self.token.follows_space {
            if token.kind == Kind::Dot || matches!(term, Term::Nil | Term::Bool(_) | Term::Number(_) | Term::String(_))
            {
                return Err(self.unexpected("operand"));
            }
            let field = self.advance()?;
            self.tree.names.push(Run::new(field.start + 1..field.end));
        }
        Ok(Operand { term, fields: Run::new(first..self.tree.names.len()), offset: token.start as u32 })
    }

    fn term(&mut self, context: &str) -> Result<Term> {
        let (token, source) = (self.token, self.source(self.token));
        Ok(match token.kind {
            Kind::Dot | Kind::Field => Term::Dot,
            Kind::Variable => match self.scope.slot(source) {
                Some(slot) => Term::Variable(slot),
                None if self.scope.knows(source) => Term::Undefined,
                None => return Err(self.malformed("undefined variable", token)),
            },
            Kind::Word => match source {
                b"nil" => Term::Nil,
                b"true" => Term::Bool(true),
                b"false" => Term::Bool(false),
                _ => Term::Function(self.syntax.functions.get(source).ok_or_else(|| self.unknown_word(context))?),
            },
            Kind::String => {
                let text = self.unquote(token)?;
                self.tree.strings.push(text);
                Term::String(self.tree.strings.len() as u32 - 1)
            }
            Kind::Number | Kind::Char => {
                let number = if token.kind == Kind::Char { character(source) } else { number(source) };
                let number = number.ok_or_else(|| self.malformed("bad number syntax:", token))?;
                self.tree.numbers.push(number);
                Term::Number(self.tree.numbers.len() as u32 - 1)
            }
            _ => return Err(self.unexpected(context)),
        })
    }

    pub(super) fn unquote(&self, token: Token) -> Result<EcoBytes> {
        strconv::unquote(self.source(token)).ok_or_else(|| self.malformed("invalid escape in the string", token))
    }

    #[cold]
    fn malformed(&self, what: &str, token: Token) -> Fault {
        self.lexer.error(token.start, format!("{what} `{:.60}`", String::from_utf8_lossy(self.source(token))))
    }

    #[cold]
    fn unknown_word(&self, context: &str) -> Fault {
        let word = format!("{:.60}", String::from_utf8_lossy(self.source(self.token)));
        if KEYWORDS.contains(&&*word) {
            return self.unexpected(context);
        }
        let mut names: Vec<_> = self.syntax.functions.names().collect();
        names.sort_unstable();
        self.lexer.error(self.token.start, format!("function \"{word}\" not defined")).suggest(&word, names)
    }
}

fn whole(int: i64) -> Number {
    Number { int: Some(int), float: Some(int as f64), complex: None, looks_like_float: false }
}

fn character(source: &[u8]) -> Option<Number> {
    strconv::unquote_char(source).map(|code| whole(code.into()))
}

fn number(source: &[u8]) -> Option<Number> {
    let text = str::from_utf8(source).ok()?;
    let as_int = |float: f64| {
        (float.fract() == 0.0 && (-(2f64.powi(63))..2f64.powi(63)).contains(&float)).then_some(float as i64)
    };
    if let Some(parts) = text.strip_suffix('i') {
        let is_sign = |at: &usize| matches!(source[*at], b'+' | b'-') && !b"eEpP".contains(&source[at - 1]);
        let (real, imaginary) = (1..parts.len()).find(is_sign).map_or(("0", parts), |at| parts.split_at(at));
        let (real, imaginary) = (strconv::parse_float(real)?, strconv::parse_float(imaginary)?);
        let float = (imaginary == 0.0).then_some(real);
        return Some(Number {
            int: float.and_then(as_int),
            float,
            complex: Some((real, imaginary)),
            looks_like_float: false,
        });
    }
    // Go takes a hexadecimal number that has a sign and the digit E for a float.
    let is_hex_int = matches!(source, [b'0', b'x' | b'X', ..]) && !text.contains(['p', 'P']);
    let looks_like_float = !is_hex_int && text.contains(['.', 'e', 'E', 'p', 'P']);
    if let Some(int) = strconv::parse_integer(text) {
        let fits = i64::try_from(int).is_ok() || (u64::try_from(int).is_ok() && !text.starts_with('+'));
        return fits.then_some(Number {
            int: int.try_into().ok(),
            float: Some(int as f64),
            complex: None,
            looks_like_float,
        });
    }
    let float = strconv::parse_float(text).filter(|_| looks_like_float)?;
    Some(Number { int: as_int(float), float: Some(float), complex: None, looks_like_float })
}
