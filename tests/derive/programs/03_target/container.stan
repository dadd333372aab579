// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  vector[N] lp;
  for (i in 1:N) lp[i] = normal_lpdf(y[i] | b * x[i], s);
  target += lp;
}
