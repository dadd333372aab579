// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  for (i in 1:N) target += -0.5 * square(y[i] - b * x[i]);  // nothing: observed=
}
