// outcomes: y 4
// data: {"first": [4, 1], "last": [5, 2]}
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  vector[N] y;
  array[J] int first;
  array[J] int last;
}
parameters {
  real<lower=0> s;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  for (j in 1:J) y[first[j]:last[j]] ~ normal(alpha[j] + x[first[j]:last[j]], s);
}
