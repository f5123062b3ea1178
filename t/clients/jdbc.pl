# The recipe for JDBC, whose driver needs TCP.
use strict;
use warnings;

use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node("listen_addresses = '127.0.0.1'");
my $jdbc = Snowflake::Recipe->new(node => $node, name => 'jdbc', heading => 'JDBC', language => 'java');
my @java = qw(java -cp /usr/share/java/postgresql.jar);
my ($insert, $for_browser) = @{ $jdbc->{snippets} };
$for_browser =~ s/orders/lines/g;
my $connect = qq{var connection = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:${\ $node->port}/jdbc?user=shop");};

$jdbc->add_file('Use.java', <<"JAVA");
import java.sql.*;
import java.util.*;

class Use {
    static void print(ResultSet rows) throws SQLException {
        var ids = new StringJoiner(" ");
        while (rows.next()) ids.add(Long.toString(rows.getLong("id")));
        System.out.println(ids);
    }

    public static void main(String[] arguments) throws SQLException {
        $connect
        $insert
        for (int i = 0; i < 5001; i++) {
            insert.setString(1, "milk");
            insert.addBatch();
        }
        insert.executeBatch();
        print(insert.getGeneratedKeys());
        print(connection.createStatement().executeQuery("SELECT * FROM orders ORDER BY id DESC LIMIT 3"));
    }
}
JAVA
$jdbc->add_file('Shop.java', <<"JAVA");
import java.sql.*;
import java.util.*;

class Shop {
    static int delete(Connection connection, long id) throws SQLException {
        var delete = connection.prepareStatement("DELETE FROM lines WHERE id = ?");
        delete.setLong(1, id);
        return delete.executeUpdate();
    }

    static Object answer(Connection connection, String[] words) throws SQLException {
        switch (words[0]) {
        case "insert":
            $insert
            insert.setString(1, "tea");
            insert.executeUpdate();
            var order = insert.getGeneratedKeys();
            order.next();
            var line = connection.prepareStatement("INSERT INTO lines (order_id, item) VALUES (?, ?)");
            for (int i = 1; i < words.length; i++) {
                line.setLong(1, order.getLong("id"));
                line.setString(2, words[i]);
                line.addBatch();
            }
            return line.executeBatch().length;
        case "remove":
            var lines = connection.createStatement().executeQuery("SELECT l.* FROM orders o JOIN lines l ON l.order_id = o.id");
            while (lines.next() && !lines.getString("item").equals(words[2])) continue;
            return delete(connection, lines.getLong("id"));
        case "send":
            $for_browser
            forBrowser.next();
            return forBrowser.getString(1);
        default:
            return delete(connection, Long.parseLong(words[1].replace("\\"", "")));
        }
    }

    public static void main(String[] arguments) throws SQLException {
        $connect
        for (var requests = new Scanner(System.in); requests.hasNextLine();)
            System.out.println(answer(connection, requests.nextLine().split(" ")));
    }
}
JAVA
$jdbc->sql('CREATE EXTENSION snowflake;' . Snowflake::Recipe::readme_tables());
$jdbc->usage_ok(5000, @java, 'Use.java');
$jdbc->deletes_ok([ 'relation', 'json in a browser' ], @java, 'Shop.java');

done_testing();
