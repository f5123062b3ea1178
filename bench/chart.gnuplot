# Takes the variables data, picture and heading.
set terminal pngcairo size 1400,480 font 'sans,11'
set output picture
set datafile separator tab

set title heading
set ylabel 'time, where bigserial is 1 (lower is better)'
set key top left reverse Left
set border 3
set tics nomirror scale 0
set grid ytics
set yrange [0:*]
set offsets 0.6, 0.6, graph 0.08, 0
set style fill solid
set boxwidth 0.36

plot data using ($0 - 0.19):2 with boxes linecolor '#2166ac' title 'INSERT ... SELECT', \
	'' using ($0 + 0.19):3 with boxes linecolor '#f4a040' title 'COPY', \
	'' using ($0 - 0.19):2:(sprintf('%.2f', $2)) with labels offset 0, 0.6 notitle, \
	'' using ($0 + 0.19):3:(sprintf('%.2f', $3)) with labels offset 0, 0.6 notitle, \
	'' using 0:(NaN):xticlabels(1) notitle
