// outcomes: half 5
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] half = log(t);
  half = half / 2;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  half ~ normal(a, s / 2);
}
