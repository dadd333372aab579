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
transformed parameters {
  vector[N] pointwise;
  for (i in 1:N) pointwise[i] = normal_lpdf(y[i] | b * x[i], s);
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  target += sum(pointwise);
}
