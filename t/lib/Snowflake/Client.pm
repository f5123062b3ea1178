# A psql in the background that runs a file, and logs what it prints and the SQLSTATEs that it meets.
package Snowflake::Client;

use strict;
use warnings;

use Carp qw(croak);
use IPC::Run;
use PostgreSQL::Test::Utils qw(slurp_file);
use Time::HiRes qw(clock_gettime usleep CLOCK_MONOTONIC);

# Takes connstr, script and log, and keeps any other keys.
sub start
{
	my ($class, %self) = @_;
	my @psql = (qw(psql -XAtq -v VERBOSITY=sqlstate -f), @self{qw(script connstr)});

	$self{run} = IPC::Run::start(\@psql, '>', $self{log}, '2>', "$self{log}.errors");
	return bless \%self, $class;
}

sub bytes_printed
{
	my ($self) = @_;

	return -s $self->{log} || 0;
}

sub is_running
{
	my ($self) = @_;

	$self->{run}->reap_nb;
	return $self->{run}->pumpable;
}

# Whether it neither prints, nor fails, nor ends within so many seconds.
sub stalls
{
	my ($self, $seconds) = @_;
	my $progress = sub { $self->bytes_printed + (-s "$self->{log}.errors" || 0) };
	my $before = $progress->();
	my $deadline = clock_gettime(CLOCK_MONOTONIC) + $seconds;

	while ($self->is_running && $progress->() == $before)
	{
		return 1 if clock_gettime(CLOCK_MONOTONIC) > $deadline;
		usleep(2_000);
	}
	return 0;
}

sub messages
{
	my ($self) = @_;

	return slurp_file("$self->{log}.errors");
}

# Waits until its messages match, or it has ended.
sub await_message
{
	my ($self, $pattern) = @_;
	my $deadline = clock_gettime(CLOCK_MONOTONIC) + $PostgreSQL::Test::Utils::timeout_default;

	while ($self->is_running && $self->messages !~ $pattern)
	{
		croak "timed out waiting for $pattern" if clock_gettime(CLOCK_MONOTONIC) > $deadline;
		usleep(2_000);
	}
	return;
}

# Waits for its end, and returns its messages from the first error on.
sub errors
{
	my ($self) = @_;

	$self->await_message(qr/(?!)/);
	$self->{run}->finish;
	return $self->messages =~ /((?:ERROR|FATAL):  .*|connection to server was lost)/s ? $1 : q{};
}

# Waits for its end, and returns its lines and its errors' SQLSTATEs.
sub finish
{
	my ($self) = @_;

	$self->{run}->finish;
	return ([ split /\n/, slurp_file($self->{log}) ], [ slurp_file("$self->{log}.errors") =~ /ERROR:  (\w{5})$/mg ]);
}

1;
