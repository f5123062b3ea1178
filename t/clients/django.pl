# The recipe for Django.
use strict;
use warnings;

use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $python = "$ENV{PYTHON_BIN}/python";
my $django = Snowflake::Recipe->new(node => $node, name => 'django', heading => 'Django', language => 'python',
	table => 'shop_order', lines => 'shop_line');
my @manage = ($python, '-m', 'django');
local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';
$django->add_file($_, q{}) for 'shop/__init__.py', 'shop/migrations/__init__.py';
$django->add_file('settings.py', <<'PYTHON');
INSTALLED_APPS = ["shop", *("django.contrib." + app for app in "admin auth contenttypes sessions messages".split())]
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
              "django.contrib.messages.middleware.MessageMiddleware", "shop.middleware.ExactJson"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages"]}}]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django"}}
ROOT_URLCONF, STATIC_URL, SECRET_KEY, ALLOWED_HOSTS = "urls", "/static/", "test", ["testserver"]
PYTHON
$django->add_file('shop/models.py', <<'PYTHON');

class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE)
    item = models.TextField()
PYTHON
$django->add_file('urls.py', <<'PYTHON');
from django.contrib import admin
from django.contrib.postgres.aggregates import JSONBAgg
from django.db.models.functions import JSONObject
from django.http import JsonResponse
from django.urls import path
from shop.models import *
admin.site.register(Order, inlines=[type("Lines", (admin.TabularInline,), {"model": Line})])
load = {
    "relation": lambda: [{"id": line.id, "item": line.item} for line in Order.objects.prefetch_related("line_set").get().line_set.all()],
    "json": lambda: Line.objects.aggregate(json=JSONBAgg(JSONObject(id="id", item="item")))["json"],
}
urlpatterns = [path("lines/<way>", lambda request, way: JsonResponse(load[way](), safe=False)), path("", admin.site.urls)]
PYTHON

# It sends each form back with the values that the page gave it, as a browser does.
$django->add_file('use_admin.py', <<'PYTHON');
import django
django.setup()
from django.contrib.auth.models import User
from django.test import Client
from shop.models import *
client = Client()
client.force_login(User.objects.create_superuser("root"))

def submit(url, changes):
    lines = client.get(url).context_data["inline_admin_formsets"][0].formset
    fields = {field.html_name: field.value() for form in [lines.management_form, *lines] for field in form if field.value() is not None}
    return client.post(url, fields | changes).status_code

print(submit("/shop/order/add/", {"item": "tea", "line_set-0-item": "green"}))
print(submit(f"/shop/order/{Order.objects.get().id}/change/", {"item": "tea", "line_set-0-item": "black", "line_set-1-item": "milk"}))
print(*[f"{line.item} {line.id > 10**18} {line.order_id > 10**18}" for line in Line.objects.order_by("id")])
PYTHON
$django->add_file('use.py', <<'PYTHON');
import django
django.setup()
from shop.models import *
one = Order.objects.create(item="tea")
many = Order.objects.bulk_create([Order(item="milk") for _ in range(5000)])
print(one.id, *[order.id for order in many])
print(*[order.id for order in Order.objects.order_by("-id")[:3]])
PYTHON
$django->add_file('application.py', <<'PYTHON');
import django, json, sys
django.setup()
from django.test import Client
from urls import *

def answer(request):
    match request.split():
        case "insert", *items:
            order = Order.objects.create(item="tea")
            Line.objects.bulk_create([Line(order=order, item=item) for item in items])
        case "remove", way, item:
            Line.objects.filter(id=next(line["id"] for line in load[way]() if line["item"] == item)).delete()
        case "send", way:
            return Client().get(f"/lines/{way}").text
        case "delete", id:
            Line.objects.filter(id=json.loads(id)).delete()

for request in sys.stdin:
    print(answer(request), flush=True)
PYTHON

my $conversion = "$django->{folder}/shop/migrations/0002_snowflake.py";
rename $conversion, "$conversion.later" or BAIL_OUT("could not put a migration aside: $!");
$django->run_ok(@manage, 'makemigrations');
rename "$conversion.later", $conversion or BAIL_OUT("could not put it back: $!");
$django->run_ok(@manage, 'migrate');
like($django->output(@manage, qw(makemigrations --check)), qr/\ANo changes detected/, 'django: it finds no drift');
$django->usage_ok(1, $python, 'use.py');
$django->clean_up_ok(@manage, qw(flush --no-input));

$django->sql("TRUNCATE shop_order, shop_line; SELECT snowflake_convert('shop_line')");
is($django->output($python, 'use_admin.py'), "302\n302\nblack True True milk True True\n", 'django: the admin adds and changes an order with its inlines');
$django->deletes_ok(Snowflake::Recipe::every_way(), $python, 'application.py');

done_testing();
