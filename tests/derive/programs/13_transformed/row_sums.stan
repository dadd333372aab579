// outcomes: totals 2
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
transformed data {
  array[J] int totals;
  for (j in 1:J) totals[j] = sum(B[j]);
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(2, 3);  // prior
  totals ~ binomial(T, p);
}
