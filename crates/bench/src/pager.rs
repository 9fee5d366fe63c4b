//! The plainest client: it lists instances one page after another over one connection, and parses only the next token.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use stackfleet_testkit::{REGION, SimServer};

use crate::Result;

/// Gives the number of instances listed.
pub fn list(server: &SimServer, set: &str) -> Result<usize> {
    let address = server.endpoint().trim_start_matches("http://");
    let mut connection = BufReader::new(TcpStream::connect(address)?);
    connection.get_ref().set_nodelay(true)?;
    let (mut token, mut instances) = (None::<String>, 0);
    loop {
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", "ListStackInstances"), ("StackSetName", set), ("MaxResults", "100")])
            .extend_pairs(token.map(|token| ("NextToken", token)))
            .finish();
        // The simulator reads a signature's scope, and does not verify it.
        let request = format!(
            "POST / HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}\r\n\
             Authorization: AWS4-HMAC-SHA256 Credential=testing/20260101/{REGION}/cloudformation/aws4_request\r\n\r\n{body}",
            body.len()
        );
        connection.get_mut().write_all(request.as_bytes())?;
        let page = read_reply(&mut connection)?;
        instances += page.matches("<Account>").count();
        token = page.split_once("<NextToken>").and_then(|(_, rest)| Some(rest.split_once('<')?.0.to_owned()));
        if token.is_none() {
            return Ok(instances);
        }
    }
}

fn read_reply(connection: &mut BufReader<TcpStream>) -> Result<String> {
    let mut head = String::new();
    while connection.read_line(&mut head)? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = String::new();
    connection.take(length.ok_or("a reply has no length")?.parse()?).read_to_string(&mut body)?;
    if head.starts_with("HTTP/1.1 200") { Ok(body) } else { Err(body.into()) }
}

#[cfg(test)]
mod tests {
    use stackfleet_sim::NewSet;

    use super::*;
    use crate::fleet::{REGIONS, account};

    #[test]
    fn lists_every_instance_in_full_pages_and_reports_a_refusal() {
        let server = SimServer::start();
        assert!(list(&server, "grid").unwrap_err().to_string().contains("StackSetNotFound"));
        server.create_set(NewSet::new("grid", &crate::templates::small(0))).unwrap();
        server.create_instances("grid", &(0..10).map(account).collect::<Vec<_>>(), &REGIONS, &[]).unwrap();
        server.clear_logs();
        assert_eq!((list(&server, "grid").unwrap(), server.call_count()), (240, 3));
    }
}
